checks:
  menu: "! grep '^[<=>]' menu.txt"
fleet:
  work: sh agent.sh
  review: sh reviewer.sh
  jobs: 3
