from dev.offline.cli import main

raise SystemExit(main())
