package resources_test

import (
	"fmt"
	"math/big"

	"github.com/allocledger/allocledger/resources"
)

func ExampleFromMap() {
	fmt.Println(resources.FromMap(map[string]string{"cpu.pcore.percent": "50", "onheap.memory.mb": "768", "offheap.memory.mb": "256"}))
	// Output: cpu=0.5,memory=1073741824 <nil>
}

func ExampleResources_Remove() {
	held, _ := resources.Parse("cpu=4,gpu=1")
	removed, _ := resources.Parse("cpu=1500m,gpu=2")
	left, shortfall := held.Remove(removed)
	fmt.Println("left:", left, "shortfall:", shortfall)
	// Output: left: cpu=2.5 shortfall: gpu=1
}

func ExampleCalculator() {
	cluster, _ := resources.Parse("cpu=100,memory=400Gi")
	used, _ := resources.Parse("cpu=50,memory=40Gi")
	for _, calculator := range []resources.Calculator{resources.DominantCalculator(cluster), resources.MemoryCalculator()} {
		fmt.Println(calculator.Divide(cluster, used, cluster), calculator.AvailableContainers(cluster, used))
	}
	// Output:
	// 0.5 2
	// 0.1 10
}

// A queue is guaranteed 70% of a label, in whole cores and GiB.
func ExampleDominantCalculator() {
	capacity, _ := resources.Parse("cpu=16,memory=10Gi")
	step, _ := resources.Parse("cpu=1,memory=1Gi")
	fmt.Println(resources.DominantCalculator(capacity).MultiplyAndNormalizeDown(capacity, big.NewRat(70, 100), step))
	// Output: cpu=11,memory=7516192768
}

func ExampleParsePartitions() {
	partitions, _ := resources.ParsePartitions("=100:10,true;red=200:20,false")
	for _, p := range partitions {
		fmt.Printf("%q %v exclusive=%t\n", p.Label, p.Capacity, p.Exclusive)
	}
	// Output:
	// "" cpu=10,memory=104857600 exclusive=true
	// "red" cpu=20,memory=209715200 exclusive=false
}
