package rows

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/allocledger/allocledger/internal/sources/text"
)

// The values of Options.DecimalMark.
const (
	Point = "point"
	Comma = "comma"
)

// Numbers reads the numbers of one file, with either decimal mark and with or without marks between thousands.
type Numbers struct {
	Mark      string // "" if the user did not say
	Separator byte
	// Survey, if set, shows every number in the file to see. It is called once, when a number such as 1,250 could be
	// read in two ways, since another may settle it.
	Survey func(see func(number string)) error
}

var (
	withPoint = spelling(`,`, `\.`)
	withComma = spelling(`\.`, `,`)
	unmarked  = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
)

func spelling(thousands, mark string) *regexp.Regexp {
	return regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}(?:[ '’` + thousands + `]\d{3})+)(?:` + mark + `(\d*))?([eE][+-]?\d{1,2})?$`)
}

// readAs returns the number with a point and no other marks, or "".
func readAs(pattern *regexp.Regexp, number string) string {
	parts := pattern.FindStringSubmatch(number)
	if parts == nil || parts[1]+parts[2] == "" {
		return ""
	}
	return strings.TrimSuffix("0"+unmarked.Replace(parts[1])+"."+parts[2], ".") + parts[3]
}

// Parse returns a number that is not negative as digits, perhaps with a point and an exponent.
func (n *Numbers) Parse(number string) (string, error) {
	if len(number) > 64 {
		return "", fmt.Errorf("%.20q... is too long for a number", number)
	}
	if number != "" && strings.Trim(number, "0123456789") == "" {
		return number, nil
	}
	plain := norm.NFKC.String(number)
	point, comma := readAs(withPoint, plain), readAs(withComma, plain)
	switch {
	case point == "" && comma == "" && (strings.HasPrefix(plain, "-") || strings.HasPrefix(plain, "−")):
		return "", fmt.Errorf("%q is negative or is not a number", number)
	case point == "" && comma == "":
		return "", fmt.Errorf("%q is not a number", number)
	case comma == "" || point == comma:
		return point, nil
	case point == "":
		return comma, nil
	}
	if err := n.survey(); err != nil {
		return "", err
	}
	// Files have semicolons because their decimal mark is the comma, and commas because it is not.
	switch hasComma := strings.Contains(plain, ","); {
	case n.Mark == Point, n.Mark == "" && n.Separator == ',' && !hasComma:
		return point, nil
	case n.Mark == Comma, n.Mark == "" && n.Separator == ';' && hasComma:
		return comma, nil
	}
	return "", text.Unsettled("%q may have a decimal mark or a mark between thousands; give --decimal-mark %s or %s", number, Point, Comma)
}

func (n *Numbers) survey() error {
	survey := n.Survey
	if n.Survey = nil; survey == nil || n.Mark != "" {
		return nil
	}
	var points, commas bool
	err := survey(func(number string) {
		if strings.ContainsAny(number, ".,") {
			point, comma := readAs(withPoint, number), readAs(withComma, number)
			points, commas = points || (point != "" && comma == ""), commas || (comma != "" && point == "")
		}
	})
	switch {
	case points && commas:
		n.Separator = 0
	case points:
		n.Mark = Point
	case commas:
		n.Mark = Comma
	}
	return err
}
