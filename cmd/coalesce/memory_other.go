//go:build !linux

package main

func preparePages(int) {}
