from sociallearn.cli.main import main

main()
