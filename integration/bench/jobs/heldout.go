package jobs

var heldOut []job
