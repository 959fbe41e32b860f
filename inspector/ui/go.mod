// This file keeps the go command out of node_modules.
module orrery.invalid/inspector/ui

go 1.26
