# Stands in for a reviewing agent.
echo '{"type": "usage", "usd": 0.05, "input_tokens": 4000, "output_tokens": 100}' >>"$ACOP_EVENTS"
if grep -q '^+.*TODO' "$ACOP_DIFF"; then
	printf 'reject\nA price is still TODO\n'
else
	echo accept
fi >"$ACOP_VERDICT"
