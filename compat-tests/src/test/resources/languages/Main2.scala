package cases

object Main {
  def main(args: Array[String]): Unit = {
    Cases.run()
    Script.main(args)
  }
}
