from keysieve.cli import main

main()
