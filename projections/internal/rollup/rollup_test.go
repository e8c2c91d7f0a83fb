package rollup

import "testing"

func TestASpanIsInTheLeastClassWhoseLimitIsAboveIt(t *testing.T) {
	if SpanClass(0) != 1 {
		t.Errorf("a span of no length has class %d", SpanClass(0))
	}
	for class := int16(1); class < SpanClasses; class++ {
		if below, at := SpanClass(SpanLimit(class)-1), SpanClass(SpanLimit(class)); below != class || at != class+1 {
			t.Errorf("around the limit of class %d, spans have the classes %d and %d", class, below, at)
		}
	}
	const year3001 = 32535216000000
	if SpanClass(year3001) > SpanClasses {
		t.Error("the longest span that can be recorded has no class")
	}
}
