from reports.coverage.runner import main

main()
