// Package samebits tests that the arithmetic which a predicted step relies on gives the same bits on every platform.
package samebits
