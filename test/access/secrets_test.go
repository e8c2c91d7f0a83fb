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
	s, bare, passwordFile := shell{t: t}, databaseWithPassword(t), writeFile(t, password+"\r\n")
	whole := *bare
	whole.User = url.UserPassword(bare.User.Username(), password)
	keywords := "host=" + bare.Hostname() + " port=" + bare.Port() + " user=" + bare.User.Username()

	s.run("migrate", "--postgres", bare.String()).exits(1, "password")
	for _, address := range []string{bare.String(), bare.String() + "?sslmode=disable", keywords} {
		s.run("migrate", "--postgres", address, "--postgres-password-file", passwordFile).exits(0).hides(mark)
		s.run("migrate", "--postgres", address, "--postgres-password-file", writeFile(t, password+"x")).exits(1, "password").hides(mark)
	}
	kafka := testenv.Kafka(t)
	server := s.with("ALLOCLEDGER_POSTGRES_FILE="+writeFile(t, whole.String()+"\n")).serve("--kafka", kafka.Brokers[0], "--topic-prefix", kafka.Prefix)
	server.run(addNode...).exits(0)
	server.run("status", "-o", "json").exits(0).hides(mark)
	server.stop().hides(mark)
}

func TestMistakesShowNoSecret(t *testing.T) {
	t.Parallel()
	s, database := shell{t: t}, databaseWithPassword(t)
	at := "@" + database.Host + database.Path
	for _, address := range []string{
		"postgres://u1:" + mark + at, "postgres://u1:" + mark + at + "?sslmode=wrong", "postgres://u1:" + mark + "%zz" + at,
		"postgres://u1:" + mark + "@" + mark + at, "postgres://u1:" + mark + "/" + mark + at, "postgres://u1:" + mark + "#" + mark + at,
		"postgres://u1:" + mark + "?" + mark + at, "postgre://u1:" + mark + at, "host=127.0.0.1 port=none password=" + mark,
	} {
		if got := s.run("migrate", "--postgres-file", writeFile(t, address)).hides(mark); got.status == 0 {
			t.Errorf("%s was accepted", address)
		}
	}
	s.run("migrate", "--postgres-file", "postgres://u1:"+mark+at).exits(1, "cannot be read").hides(mark)
	s.run("migrate", "--postgres-file", writeFile(t, mark+"\n"+mark)).exits(1, "one line").hides(mark)
	s.run("labels", "--server", "ftp://u1:"+mark+"@127.0.0.1").exits(2).hides(mark)
	s.run(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, installation(t),
		[]string{"--kafka-sasl", "scram-sha-256", "--kafka-user", "u1", "--kafka-password-file", writeFile(t, mark+"\a")})...).
		exits(1, "SCRAM").hides(mark)
}

func TestHelpShowsNoSecret(t *testing.T) {
	t.Parallel()
	s := shell{t: t}.with("ALLOCLEDGER_POSTGRES=postgres://u1:"+mark+"@127.0.0.1/db", "ALLOCLEDGER_TOKEN="+mark, "ALLOCLEDGER_KAFKA_PASSWORD="+mark)
	for _, command := range []string{"serve", "restore", "migrate", "labels", "collect yarn"} {
		s.run(append(strings.Fields(command), "--help")...).exits(0, "ALLOCLEDGER_").hides(mark)
		s.run(append(strings.Fields(command), "--wrong")...).exits(2).hides(mark)
	}
}
