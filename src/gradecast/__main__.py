from gradecast.cli import main

main()
