from fotia.cli.app import main

main()
