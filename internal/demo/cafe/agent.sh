# Stands in for a coding agent. acop commits what it leaves in the worktree.
set -e
case $ACOP_WORK_ITEM in
tea | coffee)
	# Each waits until the other has begun, so both change the same line of the same menu.
	begun=$(git remote get-url origin)/begun
	touch "$begun-$ACOP_WORK_ITEM"
	until [ -e "$begun-tea" ] && [ -e "$begun-coffee" ]; do sleep 1; done
	echo "$ACOP_WORK_ITEM" >>menu.txt
	;;
tea-r2 | coffee-r2)
	echo "keeping both sides of the conflict"
	printf 'water\ntea\ncoffee\n' >menu.txt
	git add menu.txt
	;;
prices) echo "Every drink: TODO" >prices.txt ;;
prices-r2) echo "Every drink: 2.50" >prices.txt ;;
opening) echo "We open on Monday" >news.txt ;;
esac
