package checkout

// SpareSlots lists where the spares of a clone can be.
var SpareSlots = spareSlots
