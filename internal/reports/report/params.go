package report

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// Args holds parameters by name, as they were typed in flags or in a query string.
type Args = map[string][]string

// Spec describes one reading command and its route, GET /v1/<Name>.
type Spec struct {
	Name, Summary, Example string
	// Argument says what the first parameter names, if it is required and is the command's argument.
	Argument                           string
	Paged                              bool
	AwaitsLog, InBillingZone, ForTeams bool
	Formats                            []string // beside a table, JSON and CSV
	Params                             []Param
}

// Param is a parameter of the API and, with dashes before it, a flag. It is declared by the tags of a struct's field:
//
//	param:"NAME,PLACEHOLDER,OPTION..." choices:"A,B" help:"..."
//
// The options are heading (a table's heading repeats it), positive (0 is refused) and list (commas part its items).
// A field with its zero value was not given, so one in which zero means something is a pointer.
type Param struct {
	Name        string
	Placeholder string // what its value is, as in help; "" for a switch, whose value is true or false
	Help        string
	Repeats     bool
	Choices     []string // in a list, only those that completion offers
	InHeading   bool

	field          []int
	positive, list bool
}

// ParamsOf describes the parameters of P that some names, parted by spaces, select; with no names, all of them.
func ParamsOf[P any](names string) (params []Param) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[P]()) {
		if tag, ok := field.Tag.Lookup("param"); ok {
			parts := strings.Split(tag+",", ",")
			params = append(params, Param{
				Name: parts[0], Placeholder: parts[1], Help: field.Tag.Get("help"), Choices: choicesOf(field), field: field.Index,
				Repeats: field.Type.Kind() == reflect.Slice || field.Type.Kind() == reflect.Map, InHeading: slices.Contains(parts, "heading"),
				positive: slices.Contains(parts, "positive"), list: slices.Contains(parts, "list"),
			})
		}
	}
	if names == "" {
		return params
	}
	return Map(strings.Fields(names), func(name string) Param { return params[slices.IndexFunc(params, named(name))] })
}

func named(name string) func(Param) bool { return func(p Param) bool { return p.Name == name } }

func choicesOf(field reflect.StructField) []string {
	switch field.Type {
	case reflect.TypeFor[events.Type]():
		return Strings(events.Types())
	case reflect.TypeFor[ledger.Kind]():
		return Strings(ledger.Kinds())
	case reflect.TypeFor[ledger.Outcome]():
		return Strings(ledger.Outcomes())
	}
	return strings.Fields(strings.ReplaceAll(field.Tag.Get("choices"), ",", " "))
}

// Check refuses a parameter that is not allowed, and a value that no parameter may have.
func Check(args Args, allowed []Param) error {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		given, index := args[name], slices.IndexFunc(allowed, named(name))
		// Most often an unset shell variable, which would otherwise select everything.
		empty := slices.ContainsFunc(given, func(value string) bool { return strings.TrimSpace(value) == "" })
		switch {
		case index < 0:
			names := Map(allowed, func(p Param) string { return p.Name })
			return Wrong(strconv.Quote(name), "is not a parameter here; the parameters are %s", strings.Join(names, ", "))
		case len(given) > 1 && !allowed[index].Repeats:
			return Wrong(name, "is given more than once")
		case empty && name == "label":
			return Wrong(name, "is empty; the default label is <default>")
		case empty:
			return Wrong(name, "is empty; give a value or leave it out")
		case slices.ContainsFunc(given, func(value string) bool { return !utf8.ValidString(value) || strings.ContainsRune(value, 0) }):
			return Wrong(name, "has a NUL or invalid UTF-8")
		}
	}
	return nil
}

// clockSkew is how far one instance's clock may be ahead of another's.
const clockSkew = time.Minute

// Decode reads the parameters of P. It reads all that it can, and returns the fault of the first that is wrong.
func Decode[P any](args Args) (params P, err error) {
	now := time.Now().Truncate(time.Millisecond)
	zone, err := calendar.ParseZone(cmp.Or(args["tz"]...))
	if err != nil {
		zone, err = time.UTC, Wrong("tz", "%v", err)
	}
	if given, wrong := calendar.ParseTime(cmp.Or(args["now"]...), zone, now); wrong == nil {
		if given.After(now.Add(clockSkew)) {
			err = cmp.Or(err, Wrong("now", "%s has not come yet", given.Format(time.RFC3339)))
		}
		now = given
	}
	for _, param := range ParamsOf[P]("") {
		field := reflect.ValueOf(&params).Elem().FieldByIndex(param.field)
		for _, text := range args[param.Name] {
			if field.Kind() == reflect.Pointer {
				field.Set(reflect.New(field.Type().Elem()))
			}
			if wrong := param.read(reflect.Indirect(field), text, zone, now); wrong != nil && err == nil {
				err = Wrong(param.Name, "%v", wrong)
			}
		}
	}
	if question, ok := any(&params).(interface{ shared() *Question }); ok {
		err = cmp.Or(err, question.shared().settle(zone, now))
	}
	return params, err
}

func (p Param) read(field reflect.Value, text string, zone *time.Location, now time.Time) (err error) {
	want := func(valid bool, what string) error {
		if err != nil || !valid {
			return fmt.Errorf("%q is not %s", text, what)
		}
		return nil
	}
	switch into := field.Addr().Interface().(type) {
	case *bool:
		*into, err = strconv.ParseBool(text)
		return want(true, "true or false")
	case *int64:
		least := map[bool]int64{true: 1}[p.positive]
		*into, err = strconv.ParseInt(text, 10, 64)
		return want(*into >= least, fmt.Sprintf("a whole number from %d up", least))
	case *[]int64:
		var number int64
		number, err = strconv.ParseInt(text, 10, 64)
		*into = append(*into, number)
		return want(true, "a whole number")
	case *float64:
		*into, err = strconv.ParseFloat(text, 64)
		return want(*into >= 0 && *into <= 1e12, "a number from 0 to 1e+12")
	case *time.Time:
		if *into, err = calendar.ParseTime(text, zone, now); err == nil {
			return want(isLikelyYear(*into), "between the years 1900 and 3000")
		}
	case *time.Duration:
		*into, err = calendar.ParseDuration(text)
	case *resources.Resources:
		*into, err = resources.Parse(text)
	case *Tags:
		return into.add(text)
	case *Step:
		*into = Step(text)
		return want(slices.Contains(p.Choices, text) || into.minutes() > 0, "hour, day, week, month, or from 1m to 1440m")
	case *[]string:
		items := []string{text}
		if p.list {
			items = Map(strings.Split(text, ","), strings.TrimSpace)
		}
		for _, item := range items {
			if !slices.Contains(*into, item) {
				*into = append(*into, item)
			}
		}
	default:
		field.SetString(text)
		return want(len(p.Choices) == 0 || slices.Contains(p.Choices, text), "one of "+strings.Join(p.Choices, ", "))
	}
	return err
}

func isLikelyYear(instant time.Time) bool { return instant.Year() >= 1900 && instant.Year() <= 3000 }

// Encode is the reverse of Decode.
func Encode[P any](params P) Args {
	args := Args{}
	for _, param := range ParamsOf[P]("") {
		field := reflect.ValueOf(params).FieldByIndex(param.field)
		if field.IsZero() {
			continue
		}
		switch value := reflect.Indirect(field).Interface().(type) {
		case time.Time:
			args[param.Name] = []string{value.UTC().Format(time.RFC3339Nano)}
		case Tags:
			args[param.Name] = value.pairs()
		case string:
			args[param.Name] = []string{cmp.Or(value, DefaultLabel)} // No other text can be both given and empty.
		case []string:
			args[param.Name] = value
		case []int64:
			args[param.Name] = Map(value, func(number int64) string { return strconv.FormatInt(number, 10) })
		default:
			args[param.Name] = []string{fmt.Sprint(value)}
		}
	}
	return args
}

// Map converts each of some values.
func Map[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

// Strings converts words of any string type.
func Strings[Word ~string](words []Word) []string {
	return Map(words, func(word Word) string { return string(word) })
}
