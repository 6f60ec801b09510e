#include "sparkops/mask/mask.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

/// Each has the credential in the place of its @@, and its name in that of its %%.
const std::vector<std::string> credential_layouts{"%%=@@",
                                                  "%% = @@",
                                                  "%%: @@",
                                                  "%%:\n  @@",
                                                  "%%: >-\n  @@\n\n  @@",
                                                  "%%: |\n  @@",
                                                  "%%: a\n  @@",
                                                  "%%:\n- @@\n- @@",
                                                  "%%:\n  user: @@",
                                                  "%% @@",
                                                  "%%=a\\\n  @@",
                                                  "export %%='a b\n@@'",
                                                  "%%=$(printf @@) run",
                                                  "run --%% @@",
                                                  "run --%% \\\n  @@",
                                                  "run --conf \"%%=@@\"",
                                                  R"({"%%" : "@@"})",
                                                  R"(x={"%%": {"a": ["@@"]}})",
                                                  R"(A: "{\"%%\": \"a\\\"@@\"}")",
                                                  R"(conf.set("%%", "@@"))",
                                                  R"(os.environ['%%'] = '@@')",
                                                  "%% = \"\"\"\n@@\n\"\"\"",
                                                  "OPTIONS (%% '@@')",
                                                  "- name: %%\n  value: @@",
                                                  "<name>%%</name>\n<value>@@</value>",
                                                  "<%%>@@</%%>",
                                                  "jdbc:x://db/a?user=b&%%=@@&ssl=1",
                                                  "Server=a;%%=b;@@!;Port=1",
                                                  "https://bob:a?@@@host.test/a",
                                                  "curl -u bob:@@ host.test",
                                                  "mysql -u bob -p@@",
                                                  "beeline -n bob -p @@",
                                                  "machine host.test login bob password @@",
                                                  "wandb login @@",
                                                  "echo -n @@ | docker login --password-stdin",
                                                  "OTEL_EXPORTER_OTLP_HEADERS=team=@@",
                                                  "-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----"};

const std::vector<std::string> credential_names{"password", "HF_TOKEN",    "fs.s3a.secret.key",
                                                "apiKey",   "credentials", "spark.kafka.basic.auth.user.info"};

std::string planted(const std::string& layout, const std::string& name, const std::string& secret) {
  return text::replace_all(text::replace_all(layout, "%%", name), "@@", secret);
}

std::vector<std::string> shown_lines(const std::vector<model::Change>& changes) {
  std::vector<std::string> lines;
  lines.reserve(changes.size());
  for (const model::Change& one : changes)
    lines.push_back(fmt::format("{}: {} > {}", one.field, one.before.value_or("-"), one.after.value_or("-")));
  return lines;
}

std::vector<std::string> diff_lines(const std::string& field, const Json& before, const Json& after) {
  return shown_lines(model::change(field, before, after).as_shown());
}

std::string for_the_comment(const std::string& field, const Json& value) {
  return model::change(field, nullptr, value).in_public().back().after.value_or("");
}

}  // namespace

TEST(Mask, KeepsWhatIsAroundACredential) {
  EXPECT_EQ(redact::text("redis://app:hunter2@db:6379/0"), "redis://app:***@db:6379/0");
  EXPECT_EQ(redact::text("jdbc:x://db/meta?user=app&password=hunter2&ssl=1"),
            "jdbc:x://db/meta?user=app&password=***&ssl=1");
  EXPECT_EQ(redact::text("ray start --redis-password hunter2 --port=1"), "ray start --redis-password *** --port=1");
  EXPECT_EQ(mask::document({{"name", "DB_PASSWORD"}, {"value", "hunter 2"}})["value"], "***");
  EXPECT_EQ(mask::document(Json::array({"DB_PASS=hunter 2"})), Json::array({"DB_PASS=***"}));
  for (const char* command : {"mysql", "mysqldump", "sshpass"})
    EXPECT_EQ(mask::document(Json::array({command, "-phunter2", "db"})), Json::array({command, "-p***", "db"}));
  const StringMap masked{{"HF_TOKEN=hunter2 python train.py", "HF_TOKEN=*** python train.py"},
                         {"url=jdbc:oracle:thin:app/hunter2@//db:1521/x", "url=jdbc:oracle:thin:app/***@//db:1521/x"},
                         {"git+https://hunter2@git.test/a@v1", "git+https://***@git.test/a@v1"},
                         {"https://hunter2:x-oauth-basic@git.test", "https://***@git.test"},
                         {"a b\npassword: hunter 2\nport: 1", "a b\npassword: ***\nport: 1"},
                         {"--opts={'password': 'hunter2', 'a': 1}", "--opts={'password': '***', 'a': 1}"},
                         {"login hf_0123456789abcdefghij", "login ***"},
                         {"Authorization: Basic hunter2", "Authorization: ***"}};
  for (const auto& [given, shown] : masked) EXPECT_EQ(mask::document(given), shown);
}

TEST(Mask, LeavesWhatIsNoCredential) {
  for (const char* plain : {"jdbc:oracle:thin:@//db:1521/x", "abfss://data@account.test/a", "https://a.test/b@c",
                            "https://a.test:8443/b?to=c@d", "bypass=1", "automountServiceAccountToken: false",
                            "max_num_batched_tokens: 8192", "--tokenizer gpt2", "echo $TOKEN | wc", "mkdir -p /a"})
    EXPECT_EQ(mask::document(plain), plain);
  const Json pod = yaml(R"({volumes: [{name: db-secret, secret: {secretName: tls, items: [{key: a, path: b}]}}],
                            env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: a, key: b}}}]})");
  EXPECT_EQ(mask::document(pod), pod);
  for (const char* message : {"secret/demo-token: not found", "Run `expose --auth external`.", "set ui.auth=none"})
    EXPECT_EQ(redact::text(message), message);
}

TEST(Mask, NoLayoutLetsACredentialThrough) {
  for (const std::string& layout : credential_layouts) {
    for (const std::string& name : credential_names) {
      const std::string text = planted(layout, name, "DUMMY1");
      EXPECT_THAT(redact::content(text), Not(HasSubstr("DUMMY"))) << text;
    }
  }
}

TEST(Mask, NorDoesAnyWayOfEmbeddingItOrShowingItsChange) {
  std::mt19937 random(29);
  const auto any_of = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 400; ++round) {
    const std::string text = any_of({"", "set -e\n", "a: 1\n"}) +
                             planted(any_of(credential_layouts), any_of(credential_names), "DUMMY1") +
                             any_of({"", "\n", "\nb: 2\n", "\r\nrun\r\n"});
    Json before = text;
    for (auto depth = random() % 4; depth > 0; --depth) {
      const Json holder = {{"applications", Json::array({{{"name", "a"}, {"script", before}}})}};
      before = std::array<Json, 4>{holder, manifest::to_yaml(holder), holder.dump(), Json::array({"-c", before})}.at(
          random() % 4);
    }
    const Json after = Json::parse(text::replace_all(before.dump(), "DUMMY1", "DUMMY2"));
    std::string shown = mask::document(before).dump();
    for (const Json& other : {after, Json()}) shown += text::join(diff_lines("spec.a", before, other));
    EXPECT_THAT(shown, Not(HasSubstr("DUMMY"))) << before.dump();
    EXPECT_THAT(diff_lines("spec.a", before, after), Not(IsEmpty())) << before.dump();
  }
}

TEST(Mask, KeepsTheLinesOfAnyText) {
  std::mt19937 random(30);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = awkward_text(random) + "password" + awkward_text(random) + awkward_text(random);
    EXPECT_EQ(std::ranges::count(redact::content(text), '\n'), std::ranges::count(text, '\n')) << text;
    EXPECT_THAT(model::change("a", text, awkward_value(random)).in_public(), Not(IsEmpty())) << text;
  }
}

TEST(Mask, ShowsOnlyTheFieldArgumentOrLineThatChanged) {
  const std::string serve = "applications:\n- name: chat\n  num_replicas: 1\n  env_vars:\n    HF_TOKEN: a\n";
  EXPECT_THAT(diff_lines("spec.serveConfigV2", serve, text::replace_all(serve, ": 1", ": 2")),
              ElementsAre("spec.serveConfigV2.applications[chat].num_replicas: 1 > 2"));
  EXPECT_THAT(diff_lines("spec.serveConfigV2", serve, text::replace_all(serve, "N: a", "N: b")),
              ElementsAre("spec.serveConfigV2.applications[chat].env_vars.HF_TOKEN: *** (before) > *** (after)"));
  EXPECT_THAT(diff_lines("args", Json::array({"cd /a\nrun one\nexit"}), Json::array({"cd /a\nrun two\nexit"})),
              ElementsAre("args[0], line 2: run one > run two"));
  const auto arguments = [](const char* memory) {
    return Json::array({"--name", std::string(100, 'a'), "--conf", fmt::format("spark.driver.memory={}", memory)});
  };
  EXPECT_THAT(diff_lines("args", arguments("1g"), arguments("2g")),
              ElementsAre("args[--conf spark.driver.memory]: 1g > 2g"));
}

TEST(Mask, TakesTheJobsOwnWordForWhatIsSecret) {
  const Json conf =
      yaml(R"({spark.redaction.regex: '(?i)vault|my\.(pin|code)s?', a.Vault.x: '1', my.code: '2', a.b: '3'})");
  const Json shown = mask::document(conf);
  EXPECT_THAT((std::vector{shown["a.Vault.x"], shown["my.code"], shown["a.b"]}), ElementsAre("***", "***", "3"));
  EXPECT_FALSE(redact::is_sensitive("a.Vault.x"));
}

TEST(Mask, ACommentShowsOnlyWhatIsPlainlyHarmless) {
  for (const char* harmless : {"4", "512Mi", "30s", "true", "2.54.0"})
    EXPECT_EQ(for_the_comment("spec.sparkConf[a.b]", harmless), harmless);
  EXPECT_EQ(for_the_comment("containers[a].image", "a.test/b:1"), "a.test/b:1");
  EXPECT_EQ(for_the_comment("spec.serviceAccountName", "spark"), "spark");
  for (const char* field : {"spec.sparkConf[a.name]", "containers[a].env[B].value", "spec.entrypoint",
                            "rayStartParams.name", "metadata.annotations[a.test/labels]", "spec.envVars.image_labels"})
    EXPECT_EQ(for_the_comment(field, "reader:DUMMY"), "(not shown)") << field;
  EXPECT_EQ(for_the_comment("containers[a].env[B]", yaml("{name: B, value: DUMMY}")),
            R"json({"name":"B","value":"(not shown)"})json");
  EXPECT_EQ(for_the_comment("spec.serveConfigV2", "a:\n  name: DUMMY\n  b: DUMMY"), "(not shown)");
}

TEST(Mask, AStatementLosesItsLiterals) {
  const StringMap shown{
      {"CREATE TABLE t1 OPTIONS (a 'x\\'y', b \"z\")", "CREATE TABLE t1 OPTIONS (a ?, b ?)"},
      {"SET fs.s3a.anything = x y", "SET fs.s3a.anything = ?"},
      {"/* x */ SELECT 12, r'\\', a -- y\nFROM b WHERE c = 'cut sho", "SELECT ?, r?, a FROM b WHERE c = ?"}};
  for (const auto& [sql, bare] : shown) EXPECT_EQ(redact::statement(sql), bare);
}

TEST(Mask, ATerminalIsNotTurnedAround) {
  const std::string right_to_left{'a', '\xE2', '\x80', '\xAE', 'b'};
  EXPECT_EQ(text::printable(right_to_left + "→"), "a\\u202eb→");
  EXPECT_EQ(manifest::to_yaml({{"a", right_to_left}}), "a: \"a\\u202eb\"\n");
}

}  // namespace sparkops::testing
