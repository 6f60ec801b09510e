#include "sparkops/model/spelling.hpp"

#include <random>

#include "kinds/kubeflow/cron.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/time_zone.hpp"
#include "sparkops/kinds/spark/properties.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

TEST(Spelling, IsNoEdit) {
  for (const auto& [file, stored] :
       StringMap{{"{limits: {cpu: 2, memory: 2048Mi}}", "{limits: {cpu: 2000m, memory: 2Gi}}"},
                 {"{jobId: '', shutdownAfterJobFinishes: false, ttlSecondsAfterFinished: 0}", "{}"},
                 {"{}", "{dynamicAllocation: {enabled: false}, arguments: []}"},
                 {"{env: [{name: A, value: ''}], nodeSelector: {}}", "{env: [{name: A}]}"}})
    EXPECT_EQ(model::spelt_like(yaml(file), yaml(stored)), yaml(stored)) << file;
}

TEST(Spelling, HidesNoValueThatOnlyLooksLikeNone) {
  for (const char* file : {"{automountServiceAccountToken: false}", "{runAsUser: 0}", "{driver: {hostNetwork: false}}",
                           "{replicas: 0}", "{labels: {a: ''}}", "{rayStartParams: {block: ''}}",
                           "{storageClassName: ''}", "{args: ['']}", "{term: {labelSelector: {}}}"}) {
    EXPECT_EQ(model::spelt_like(yaml(file), Json::object()), yaml(file));
    EXPECT_EQ(model::spelt_like(Json::object(), yaml(file)), Json::object()) << file;
  }
  EXPECT_EQ(model::spelt_like(yaml("{memory: 2048m}"), yaml("{memory: 2g}")), yaml("{memory: 2048m}"));
}

TEST(Spelling, OfWhatStaysIsKeptBesideAnEdit) {
  EXPECT_EQ(model::spelt_like(yaml("{containers: [{name: new}, {name: a, image: two, limits: {cpu: 2}}]}"),
                              yaml("{containers: [{name: a, image: one, limits: {cpu: '2'}}]}")),
            yaml("{containers: [{name: new}, {name: a, image: two, limits: {cpu: '2'}}]}"));
}

TEST(Spelling, OfWhatIsNewIsTheUsers) {
  const Json file = yaml("{groups: [{name: a, rayStartParams: {}}], volumes: [{name: v, emptyDir: {}}]}");
  EXPECT_EQ(model::spelt_like(file, yaml("{volumes: [{name: v, secret: {secretName: s}}]}")), file);
}

TEST(Spelling, SettlesInOneStep) {
  std::mt19937 random(30);
  for (int round = 0; round < 500; ++round) {
    const Json stored = {{"spec", awkward_value(random)}};
    const Json once = model::spelt_like({{"spec", awkward_value(random)}}, stored);
    EXPECT_EQ(model::spelt_like(once, stored), once);
  }
}

TEST(Schedule, IsReadAsTheOperatorReadsIt) {
  std::mt19937 random(30);
  const std::vector<std::pair<int, int>> bounds{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 6}};
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> words;
    bool is_valid = true;
    for (const auto& [least, most] : bounds) {
      const int low = std::uniform_int_distribution(0, most)(random);
      const int high = std::uniform_int_distribution(low, most + 1)(random);
      const bool is_any = random() % 3 == 0;
      words.push_back((is_any ? "*" : std::to_string(low) + "-" + std::to_string(high)) +
                      (random() % 2 == 0 ? "/2" : ""));
      is_valid = is_valid && (is_any || (low >= least && high <= most));
    }
    EXPECT_EQ(kubeflow::fault_in_schedule(text::join(words, " ")).empty(), is_valid) << text::join(words, " ");
    EXPECT_NE(kubeflow::fault_in_schedule("* * * * * *" + awkward_text(random)), "");
  }
  for (const char* good : {"@every 1h30m", "CRON_TZ=UTC 0 0 ? jan MON-fri", "@daily"})
    EXPECT_EQ(kubeflow::fault_in_schedule(good), "");
  for (const char* bad : {"", "TZ=UTC", "@every 1d", "@every 30", "@reboot", "0 0 L * *", "*/0 * * * *"})
    EXPECT_NE(kubeflow::fault_in_schedule(bad), "") << bad;
  for (const char* zone : {"UTC", "Europe/Berlin", "America/Argentina/Salta"}) EXPECT_TRUE(is_time_zone(zone));
  for (const char* zone : {"PST", "Europe/", "/UTC", "Berlin"}) EXPECT_FALSE(is_time_zone(zone));
}

TEST(LabelSelector, IsValidOnlyWhereEachRequirementIs) {
  std::mt19937 random(30);
  const std::vector<std::string> good{"a", "!a.b/c", "a=", "a == b", "a!=b", "a in (b, c)", "a notin(b)", "a>3"};
  const std::vector<std::string> bad{"a in (", "=b", "a=b=c", "a b", "a in b", "!a=b", "a=b/c", "a>b", "a=-b"};
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> parts;
    for (auto count = random() % 4; count > 0; --count) parts.push_back(good[random() % good.size()]);
    EXPECT_TRUE(api::is_label_selector(text::join(parts, ","))) << text::join(parts, ",");
    parts.push_back(bad[random() % bad.size()]);
    EXPECT_FALSE(api::is_label_selector(text::join(parts, ","))) << text::join(parts, ",");
  }
}

TEST(SiteFile, GivesItsPropertiesHoweverTheyAreLaidOut) {
  std::mt19937 random(30);
  const std::vector<std::string> gaps{"", "\n  ", "<!-- <property><name>no</name></property> -->",
                                      "<final>true</final>"};
  const auto gap = [&] { return gaps[random() % gaps.size()]; };
  for (int round = 0; round < 200; ++round) {
    spark::Conf wanted;
    std::string file = "<?xml version=\"1.0\"?><configuration>";
    for (auto count = random() % 4; count > 0; --count) {
      const std::string name = "hive." + std::to_string(count);
      std::vector<std::string> parts{"<name> " + name + "</name>",
                                     "<value>" + (wanted[name] = std::to_string(random())) + "</value>"};
      std::ranges::shuffle(parts, random);
      file += "<property>" + gap() + text::join(parts, gap()) + "</property>" + gap();
    }
    EXPECT_EQ(spark::parse_site_file(file + "</configuration>"), wanted) << file;
    EXPECT_LE(spark::parse_site_file(file.substr(0, random() % file.size())).size(), wanted.size());
  }
}

}  // namespace sparkops::testing
