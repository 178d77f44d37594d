from dfo_runner.main import main

main()
