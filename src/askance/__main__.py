from askance.cli.app import main

main()
