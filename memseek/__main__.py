from memseek.cli.main import main

main()
