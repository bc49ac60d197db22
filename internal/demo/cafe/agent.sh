# Stands in for a coding agent. acop commits what it leaves in the worktree.
set -e
echo '{"type": "usage", "usd": 0.25, "input_tokens": 18000, "output_tokens": 900}' >>"$ACOP_EVENTS"
case $ACOP_WORK_ITEM in
tea-*-r2 | coffee-*-r2)
	echo "keeping both sides of the conflict"
	printf 'water\ntea\ncoffee\n' >menu.txt
	git add menu.txt
	;;
tea-* | coffee-*)
	# Each waits until the other has begun, so both change the same line of the same menu.
	drink=${ACOP_WORK_ITEM%%-*}
	begun=$(git remote get-url origin)/begun
	touch "$begun-$drink"
	until [ -e "$begun-tea" ] && [ -e "$begun-coffee" ]; do sleep 1; done
	echo "$drink" >>menu.txt
	;;
prices-*-r2) echo "Every drink: 2.50" >prices.txt ;;
prices-*) echo "Every drink: TODO" >prices.txt ;;
opening-*) echo "We open on Monday" >news.txt ;;
esac
