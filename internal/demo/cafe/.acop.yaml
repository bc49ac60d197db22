checks:
  menu: "! grep '^[<=>]' menu.txt"
fleet:
  plan: sh planner.sh
  work: sh agent.sh
  review: sh reviewer.sh
  jobs: 3
