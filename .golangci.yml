version: "2"

linters:
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [latitudine]
    modernize:
      disable: [stringsbuilder]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: front doors → features → index, store, cache → query → text → model → geo.
    depguard:
      rules:
        geo:
          files: ["**/internal/geo/*.go", "!$test"]
          allow: [$gostd]
        model:
          list-mode: lax
          files: ["**/internal/model/*.go", "!$test"]
          allow: [github.com/nearbydb/nearby/internal/geo$]
          deny: [{ pkg: github.com/nearbydb/nearby, desc: model stands on geo alone }]
        query:
          files: ["**/internal/query/*.go", "!$test"]
          allow: [$gostd, github.com/nearbydb/nearby/internal/geo$, github.com/nearbydb/nearby/internal/model, github.com/nearbydb/nearby/internal/text]
        matching:
          files: ["**/internal/dispatch/matching/*.go", "**/internal/dispatch/replay/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/nearbydb/nearby/internal/dispatch/matching
            - github.com/nearbydb/nearby/internal/geo$
            - github.com/nearbydb/nearby/internal/model
            - github.com/nearbydb/nearby/internal/query
        text:
          list-mode: lax
          files: ["**/internal/text/*.go", "!$test"]
          allow: [github.com/nearbydb/nearby/internal/model]
          deny: [{ pkg: github.com/nearbydb/nearby, desc: text stands on model alone }]
        storage:
          list-mode: lax
          files: ["**/internal/index/**", "**/internal/store/**", "**/internal/cache/**", "**/internal/redisclient/**", "!**/indextest/**", "!$test"]
          allow:
            - github.com/nearbydb/nearby/internal/geo$
            - github.com/nearbydb/nearby/internal/index
            - github.com/nearbydb/nearby/internal/model
            - github.com/nearbydb/nearby/internal/query
            - github.com/nearbydb/nearby/internal/redisclient
            - github.com/nearbydb/nearby/internal/text
          deny: [{ pkg: github.com/nearbydb/nearby, desc: storage knows no feature }]
        below-index:
          list-mode: lax
          files: ["**/internal/{cache,redisclient,store}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/internal/index, desc: it stands higher in docs/architecture.md }
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/*.go", "!$test"]
          allow:
            - github.com/nearbydb/nearby/internal/cache
            - github.com/nearbydb/nearby/internal/chore
            - github.com/nearbydb/nearby/internal/geo$
            - github.com/nearbydb/nearby/internal/index$
            - github.com/nearbydb/nearby/internal/model
            - github.com/nearbydb/nearby/internal/query
            - github.com/nearbydb/nearby/internal/store
          deny: [{ pkg: github.com/nearbydb/nearby, desc: catalog imports no other feature }]
        plumbing:
          list-mode: lax
          files: ["**/internal/{chore,geofile,pace}/*.go", "**/internal/respapi/resp/*.go", "!$test"]
          allow: [github.com/nearbydb/nearby/internal/geo$, github.com/nearbydb/nearby/internal/model, github.com/nearbydb/nearby/internal/query]
          deny: [{ pkg: github.com/nearbydb/nearby, desc: plumbing knows no storage and no feature }]
        features:
          list-mode: lax
          files: ["**/internal/{access,demo,directory,dispatch,events,fence,importer,keyspace,monitor,search,source,tracking}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/client, desc: a feature knows no front door }
            - { pkg: github.com/nearbydb/nearby/internal/console, desc: a feature knows no front door }
            - { pkg: github.com/nearbydb/nearby/internal/httpapi, desc: a feature knows no front door }
            - { pkg: github.com/nearbydb/nearby/internal/respapi, desc: a feature knows no front door }
            - { pkg: github.com/nearbydb/nearby/internal/server, desc: a feature knows no front door }
            - { pkg: github.com/nearbydb/nearby/internal/monitor, desc: the monitor watches features that do not know of it }
            - { pkg: github.com/nearbydb/nearby/internal/index/, desc: a feature works on any index }
            - { pkg: github.com/nearbydb/nearby/internal/redisclient, desc: a feature works on any index }
        below-keyspace:
          list-mode: lax
          files: ["**/internal/{access,demo,directory,dispatch,events,fence,importer,search,source,tracking}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/internal/keyspace, desc: it stands higher in docs/architecture.md }
            - { pkg: github.com/nearbydb/nearby/internal/demo, desc: it stands higher in docs/architecture.md }
        below-dispatch:
          list-mode: lax
          files: ["**/internal/{access,directory,events,fence,importer,search,source,tracking}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/internal/dispatch, desc: it stands higher in docs/architecture.md }
            - { pkg: github.com/nearbydb/nearby/internal/importer, desc: it stands higher in docs/architecture.md }
            - { pkg: github.com/nearbydb/nearby/internal/source, desc: it stands higher in docs/architecture.md }
            - { pkg: github.com/nearbydb/nearby/internal/directory, desc: it stands higher in docs/architecture.md }
        below-tracking:
          list-mode: lax
          files: ["**/internal/{access,events,fence,search}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/internal/tracking, desc: it stands higher in docs/architecture.md }
            - { pkg: github.com/nearbydb/nearby/internal/fence, desc: it stands higher in docs/architecture.md }
        below-events:
          list-mode: lax
          files: ["**/internal/{access,search}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/internal/events, desc: it stands higher in docs/architecture.md }
            - { pkg: github.com/nearbydb/nearby/internal/search, desc: it stands higher in docs/architecture.md }
        doors:
          list-mode: lax
          files: ["**/internal/{console,httpapi,respapi}/*.go", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/internal/console, desc: only the server joins the doors }
            - { pkg: github.com/nearbydb/nearby/internal/httpapi, desc: only the server joins the doors }
            - { pkg: github.com/nearbydb/nearby/internal/respapi$, desc: only the server joins the doors }
            - { pkg: github.com/nearbydb/nearby/internal/server, desc: only the server joins the doors }
            - { pkg: github.com/nearbydb/nearby/internal/index/, desc: a door reaches storage through a feature }
            - { pkg: github.com/nearbydb/nearby/internal/redisclient, desc: a door reaches storage through a feature }
            - { pkg: github.com/nearbydb/nearby/internal/store, desc: a door reaches storage through a feature }
        product:
          list-mode: lax
          files: ["**/cmd/**", "**/internal/**", "!**/internal/{peer,testenv,index/indextest}/**", "!$test"]
          deny:
            - { pkg: github.com/nearbydb/nearby/bench, desc: that is for tests and the benchmark }
            - { pkg: github.com/nearbydb/nearby/internal/index/indextest, desc: that is for tests and the benchmark }
            - { pkg: github.com/nearbydb/nearby/internal/peer, desc: that is for tests and the benchmark }
            - { pkg: github.com/nearbydb/nearby/internal/testenv, desc: that is for tests and the benchmark }
        client:
          files: ["**/client/*.go", "!$test"]
          allow: [$gostd]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
