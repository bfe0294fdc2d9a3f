// Serves Kubeflow Trainer's status endpoint without its controller, for the cluster in KUBECONFIG.
//
//	program PORT CERTIFICATE KEY
package main

import (
	"crypto/tls"
	"log"
	"os"
	"strconv"

	configapi "github.com/kubeflow/trainer/v2/pkg/apis/config/v1alpha1"
	trainer "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/statusserver"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctrl.SetLogger(zap.New())
	port := int32(must(strconv.ParseInt(os.Args[1], 10, 32)))
	identity := must(tls.LoadX509KeyPair(os.Args[2], os.Args[3]))
	utilruntime.Must(trainer.AddToScheme(scheme.Scheme))
	cluster := must(client.New(ctrl.GetConfigOrDie(), client.Options{}))
	server := must(statusserver.NewServer(
		cluster,
		&configapi.StatusServer{Port: &port},
		&tls.Config{Certificates: []tls.Certificate{identity}},
		statusserver.NewTokenReviewAuthorizer(cluster),
	))
	if err := server.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
