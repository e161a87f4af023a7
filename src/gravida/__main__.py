from gravida.cli import main

main()
