# Stands in for an agent that reads the code and writes a plan.
cat >"$ACOP_PLAN" <<'END'
items:
  - id: tea
    title: Put tea on the menu
  - id: coffee
    title: Put coffee on the menu
  - id: prices
    title: Set the prices
  - id: opening
    title: Announce the opening
    after: [tea, coffee, prices]
END
