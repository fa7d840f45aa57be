from seqcna.cli import main

main()
