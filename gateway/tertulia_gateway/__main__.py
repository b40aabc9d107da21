from tertulia_gateway.cli import main

main()
