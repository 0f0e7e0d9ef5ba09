from ciliu_services.cli.main import main

main()
