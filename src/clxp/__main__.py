from clxp._cli import main

raise SystemExit(main())
