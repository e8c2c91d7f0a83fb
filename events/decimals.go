package events

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"

	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/go-json-experiment/json/jsontext"
)

var anInteger = scalar(func(r *reader) (int64, error) {
	token, err := r.token("a whole number", '0')
	if err != nil {
		return 0, err
	}
	number, err := strconv.ParseInt(token.String(), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%.40s is not a whole number between -2^31 and 2^31", token.String())
	}
	return number, nil
}, aCount.write, aCount.form, `"type": "integer"`)

const decimalPattern = `^-?[0-9]{1,100}(\.[0-9]{1,100})?([eE][-+]?[0-9]{1,2})?$`

var decimalText = regexp.MustCompile(decimalPattern)

// decimalOf is a number or a string with so many digits before its point. It is read exactly, and equal values get one spelling.
func decimalOf(digits int, signed bool) kind[json.Number] {
	limit := new(big.Rat).SetInt(decimal.Power(digits))
	return scalar(func(r *reader) (json.Number, error) {
		form := jsontext.Kind('0')
		if r.PeekKind() == '"' {
			form = '"'
		}
		token, err := r.token("a decimal number, or a string with one", form)
		if err != nil {
			return "", err
		}
		text := token.String()
		if !decimalText.MatchString(text) {
			return "", fmt.Errorf("%.40q is not a decimal number such as 1250.5, with a point and no other mark", text)
		}
		value, _ := new(big.Rat).SetString(text)
		switch places, _ := value.FloatPrec(); {
		case places > moneyPlaces:
			return "", fmt.Errorf("%s has more than %d decimal places", text, moneyPlaces)
		case value.Sign() < 0 && !signed:
			return "", fmt.Errorf("%s is negative", text)
		case new(big.Rat).Abs(value).Cmp(limit) >= 0:
			return "", fmt.Errorf("%s has more than %d digits", text, digits)
		default:
			return json.Number(value.FloatString(places)), nil
		}
	}, func(o object, n json.Number) object { return o.quote(string(n)) }, "DECIMAL", fmt.Sprintf(`"type": ["number", "string"], "pattern": %q`, decimalPattern))
}
