# Stands in for a reviewing agent.
if grep -q '^+.*TODO' "$ACOP_DIFF"; then
	printf 'reject\nA price is still TODO\n'
else
	echo accept
fi >"$ACOP_VERDICT"
