from eyetoeye.cli import main

main()
