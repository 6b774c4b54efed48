package cpu

import "slices"

// LargestFargateSize is the most that Fargate gives a pod.
const LargestFargateSize = 16 * Core

var fargateSizes = []int64{250, 500, Core, 2 * Core, 4 * Core, 8 * Core, LargestFargateSize}

// FargateSize is the least that Fargate provisions for a pod's request. Its memory can force more.
func FargateSize(request int64) int64 {
	i, _ := slices.BinarySearch(fargateSizes, min(request, LargestFargateSize))
	return fargateSizes[i]
}
