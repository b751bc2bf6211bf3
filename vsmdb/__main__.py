from vsmdb.cli import main

main()
