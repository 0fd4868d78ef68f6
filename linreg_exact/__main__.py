from linreg_exact.cli import main

main()
