from radarxai.cli import main

raise SystemExit(main())
