package server

var LimitConnections = limitConnections
