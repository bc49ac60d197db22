version: 2
project_name: acop

before:
  hooks:
    # Not under dist, which goreleaser needs empty after these hooks.
    - go run ./internal/manual .manual v{{ .Version }}

builds:
  - main: ./cmd/acop
    env: [CGO_ENABLED=0]
    # .ci/package replaces this line.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X acop/internal/surface/cli.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/*.md
      - docs/examples/*
      - docs/images/*
      - { src: .manual/man/*, dst: man/man1, strip_parent: true }
      - { src: .manual/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The acop maintainers
    description: Coordinate coding agents through a git remote
    section: vcs
    dependencies: ["git (>= 1:2.32)"]
    contents:
      - { src: .manual/man/*, dst: /usr/share/man/man1/ }
      - { src: .manual/completions/acop.bash, dst: /usr/share/bash-completion/completions/acop }
      - { src: .manual/completions/_acop, dst: /usr/share/zsh/vendor-completions/_acop }
      - { src: .manual/completions/acop.fish, dst: /usr/share/fish/vendor_completions.d/acop.fish }
      - { src: README.md, dst: /usr/share/doc/acop/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/acop/CHANGELOG.md }
      - { src: docs/*.md, dst: /usr/share/doc/acop/docs/ }
      - { src: docs/examples/*, dst: /usr/share/doc/acop/docs/examples/ }
      - { src: docs/images/*, dst: /usr/share/doc/acop/docs/images/ }

release:
  prerelease: auto
