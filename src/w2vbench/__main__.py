from w2vbench.cli import main

raise SystemExit(main())
