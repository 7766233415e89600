package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
)

func TestAFileIsPreviewedMendedByFlagsAndExported(t *testing.T) {
	t.Parallel()
	server := serve(t, t.TempDir())
	text, err := simplifiedchinese.GBK.NewEncoder().String("门店一览\r\n\r\n编号;名称;经度;纬度;项目\r\n" +
		"007;=美肤;121,5;31,25;激光/美白\r\n008;旧名;121,6;31,25;\r\n009;无处;121,7;north;\r\n008;新名;121,6;31,25;\r\n")
	check(t, err)
	command := []string{"import", "--url", server.Addr, "shops", writeFile(t, "shops.csv", text)}
	expectRun(t, false, "--encoding", command...)

	command = append(command, "--encoding", "gbk", "--column", "id=编号", "--column", "tags=项目", "--column", "separator=/")
	expectRun(t, false, "line 6: 纬度", command...)
	expectRun(t, false, "Nothing was written", append(command, "--dry-run")...)
	_, err = server.Client.Collection(t.Context(), "shops")
	expectRefusal(t, err, "shops")

	command = append(command, "--skip-bad")
	output, ok := run(t, command...)
	for _, want := range []string{": 2 created, 0 updated, 0 unchanged.", `"008" is on lines 5, 7`, "Skipped 1 bad row:\n  line 6: "} {
		if !ok || !strings.Contains(output, want) {
			t.Errorf("the summary lacks %q:\n%s", want, output)
		}
	}
	expectRun(t, true, ": 0 created, 0 updated, 2 unchanged.", command...)
	want := []string{"007 =美肤 @121.5,31.25 [激光 美白]", "008 新名 @121.6,31.25"}
	awaitHits(t, server, "shops", want...)

	for _, format := range []string{"csv", "geojson", "ndjson"} {
		exported, _ := run(t, "export", "--url", server.Addr, "shops", "--format", format)
		if format == "csv" && !strings.Contains(exported, ",'=美肤,") {
			t.Errorf("a spreadsheet would find a formula in\n%s", exported)
		}
		expectRun(t, true, "2 created", "import", "--url", server.Addr, format, writeFile(t, "exported", exported))
		awaitHits(t, server, format, want...)
	}
}
