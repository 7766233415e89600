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
          files: ["**/internal/index/**", "**/internal/store/**", "**/internal/cache/**", "**/internal/redisclient/**", "!$test"]
          allow:
            - github.com/nearbydb/nearby/internal/geo$
            - github.com/nearbydb/nearby/internal/index
            - github.com/nearbydb/nearby/internal/model
            - github.com/nearbydb/nearby/internal/query
            - github.com/nearbydb/nearby/internal/redisclient
            - github.com/nearbydb/nearby/internal/text
          deny: [{ pkg: github.com/nearbydb/nearby, desc: storage knows no feature }]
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
        client:
          files: ["**/client/*.go", "!$test"]
          allow: [$gostd]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
