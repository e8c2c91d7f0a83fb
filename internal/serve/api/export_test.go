package api

// Patterns lists the route table, so that no route can be added without a test of who may call it.
func Patterns() (patterns []string) {
	for _, route := range new(API).routes() {
		patterns = append(patterns, route.method+" "+route.path)
	}
	return patterns
}
