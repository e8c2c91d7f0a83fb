package access

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// The password has every character that means something in a URL or a connection string, between two marks.
const (
	mark     = "zq7"
	password = mark + ` @/?#&=+%'\:` + mark
)

// databaseWithPassword returns the URL, without the password, of a database whose owner needs one.
func databaseWithPassword(t *testing.T) *url.URL {
	t.Helper()
	superuser := testenv.Postgres(t)
	conn, err := pgx.Connect(t.Context(), superuser)
	must.OK(t, err)
	defer conn.Close(t.Context())
	address, err := url.Parse(superuser)
	must.OK(t, err)
	name := address.Path[1:]
	_, err = conn.Exec(t.Context(), "CREATE ROLE "+name+" LOGIN PASSWORD $p$"+password+"$p$; ALTER DATABASE "+name+" OWNER TO "+name)
	must.OK(t, err)
	address.User, address.RawQuery = url.User(name), ""
	return address
}

func TestPostgresSecretsComeFromFiles(t *testing.T) {
	t.Parallel()
	s, bare, passwordFile := testenv.NewShell(t), databaseWithPassword(t), writeFile(t, password+"\r\n")
	whole := *bare
	whole.User = url.UserPassword(bare.User.Username(), password)
	keywords := "host=" + bare.Hostname() + " port=" + bare.Port() + " user=" + bare.User.Username()

	s.Run("migrate", "--postgres", bare.String()).Exits(1, "password")
	for _, address := range []string{bare.String(), bare.String() + "?sslmode=disable", keywords} {
		s.Run("migrate", "--postgres", address, "--postgres-password-file", passwordFile).Exits(0).Hides(mark)
		s.Run("migrate", "--postgres", address, "--postgres-password-file", writeFile(t, password+"x")).Exits(1, "password").Hides(mark)
	}
	kafka := testenv.Kafka(t)
	server := s.With("ALLOCLEDGER_POSTGRES_FILE="+writeFile(t, whole.String()+"\n")).Serve("--kafka", kafka.Brokers[0], "--topic-prefix", kafka.Prefix)
	server.Run(addNode...).Exits(0)
	server.Run("status", "-o", "json").Exits(0).Hides(mark)
	server.Stop().Hides(mark)
}

func TestMistakesShowNoSecret(t *testing.T) {
	t.Parallel()
	s, database := testenv.NewShell(t), databaseWithPassword(t)
	at := "@" + database.Host + database.Path
	for _, address := range []string{
		"postgres://u1:" + mark + at, "postgres://u1:" + mark + at + "?sslmode=wrong", "postgres://u1:" + mark + "%zz" + at,
		"postgres://u1:" + mark + "@" + mark + at, "postgres://u1:" + mark + "/" + mark + at, "postgres://u1:" + mark + "#" + mark + at,
		"postgres://u1:" + mark + "?" + mark + at, "postgre://u1:" + mark + at, "host=127.0.0.1 port=none password=" + mark,
	} {
		if got := s.Run("migrate", "--postgres-file", writeFile(t, address)).Hides(mark); got.Status == 0 {
			t.Errorf("%s was accepted", address)
		}
	}
	s.Run("migrate", "--postgres-file", "postgres://u1:"+mark+at).Exits(1, "cannot be read").Hides(mark)
	s.Run("migrate", "--postgres-file", writeFile(t, mark+"\n"+mark)).Exits(1, "one line").Hides(mark)
	s.Run("labels", "--server", "ftp://u1:"+mark+"@127.0.0.1").Exits(2).Hides(mark)
	s.Run(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, testenv.Installation(t),
		[]string{"--kafka-sasl", "scram-sha-256", "--kafka-user", "u1", "--kafka-password-file", writeFile(t, mark+"\a")})...).
		Exits(1, "SCRAM").Hides(mark)
}

func TestHelpShowsNoSecret(t *testing.T) {
	t.Parallel()
	s := testenv.NewShell(t).With("ALLOCLEDGER_POSTGRES=postgres://u1:"+mark+"@127.0.0.1/db", "ALLOCLEDGER_TOKEN="+mark, "ALLOCLEDGER_KAFKA_PASSWORD="+mark)
	for _, command := range []string{"serve", "restore", "migrate", "labels", "collect yarn"} {
		s.Run(append(strings.Fields(command), "--help")...).Exits(0, "ALLOCLEDGER_").Hides(mark)
		s.Run(append(strings.Fields(command), "--wrong")...).Exits(2).Hides(mark)
	}
}
