from dev.fuzz.cli import main

raise SystemExit(main())
