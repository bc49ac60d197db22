# Add to .gitlab-ci.yml, and fill in ACOP_SOURCE and ACOP_COMMIT. docs/pull-requests.md lists the settings that the jobs need.

# A branch gets no pipeline of its own: that would lack the gate, and could satisfy "Pipelines must succeed".
# This also keeps the branches that acop pushes from starting any.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG

.acop:
  image: golang:1.26
  variables:
    # They stand here since a fork's pipeline does not get the project's CI/CD variables.
    ACOP_SOURCE: URL of your copy of acop
    ACOP_COMMIT: a commit of it
    GIT_DEPTH: "0"
  before_script:
    - acop_build=$(mktemp -d)
    - git clone --quiet "$ACOP_SOURCE" "$acop_build/source"
    - git -C "$acop_build/source" checkout --quiet "$ACOP_COMMIT"
    - go build -C "$acop_build/source" -o "$acop_build/bin/acop" ./cmd/acop
    - export PATH="$acop_build/bin:$PATH"
    # On a signed board, the name is the key's.
    - if [ -z "$ACOP_KEY" ]; then export ACOP_AGENT="${ACOP_AGENT:-ci}"; fi

acop-gate:
  extends: .acop
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # In a fork's pipeline origin is the fork, but the board and the target branch are in the merge request's project.
    - git remote set-url origin "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git"
    - acop gate

acop-consume:
  extends: .acop
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - acop consume --merged

# For a pipeline schedule with the variable ACOP_JOB set to land.
acop-land:
  extends: .acop
  resource_group: acop-land
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $ACOP_JOB == "land"
  script:
    - acop land

# For a pipeline schedule with ACOP_JOB set to recheck. It retries each gate that would now end differently.
acop-recheck:
  extends: .acop
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $ACOP_JOB == "recheck"
  script:
    - command -v jq || { apt-get update -qq && apt-get install -qq jq; }
    - |
      api() { curl -fsS -X "$1" -H "PRIVATE-TOKEN: $ACOP_API_TOKEN" "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$2"; }
      open=$(api GET "merge_requests?state=opened&order_by=updated_at&per_page=100")
      for iid in $(printf %s "$open" | jq '.[].iid'); do
        request=$(api GET "merge_requests/$iid")
        field() { printf %s "$request" | jq -r "$1"; }
        if [ "$(field .head_pipeline.project_id)" != "$CI_PROJECT_ID" ]; then continue; fi
        jobs=$(api GET "pipelines/$(field .head_pipeline.id)/jobs?per_page=100")
        gate() { printf %s "$jobs" | jq -r ".[] | select(.name == \"acop-gate\") | $1"; }
        job=$(gate .id) was=$(gate .status) now=0
        if [ "$was" != success ] && [ "$was" != failed ]; then continue; fi
        CI_COMMIT_SHA=$(field .sha) CI_MERGE_REQUEST_TARGET_BRANCH_NAME=$(field .target_branch) \
          CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=$(field .source_branch) acop gate || now=$?
        if [ "$was $now" = "failed 0" ] || [ "$was $now" = "success 5" ]; then
          api POST "jobs/$job/retry" >/dev/null
        fi
      done
