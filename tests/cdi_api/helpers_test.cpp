#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <string>

#include "cdi_logger_api.h"
#include "cdi_pool_api.h"
#include "cdi_queue_api.h"
#include "support/process.hpp"

namespace framewire::test {
namespace {

TEST(CdiPool, PreparesItsItemsGrowsToItsLimitAndTakesEachBackOnce) {
  int prepared = 0;
  const auto number = [](const void* context, void* item) {
    *static_cast<int*>(item) = ++*static_cast<int*>(const_cast<void*>(context));
    return true;
  };
  CdiPoolHandle pool = nullptr;
  ASSERT_TRUE(
      CdiPoolCreateAndInitItems("numbers", 2, 3, 1, sizeof(int), true, &pool, number, &prepared));
  void* item = nullptr;
  void* none = nullptr;
  for (int expected = 1; expected <= 5; ++expected) {
    ASSERT_TRUE(CdiPoolGet(pool, &item));
    EXPECT_EQ(*static_cast<int*>(item), expected);
  }
  EXPECT_FALSE(CdiPoolGet(pool, &none));
  for (const void* returned : {item, item, static_cast<void*>(&prepared)})
    CdiPoolPut(pool, returned);
  EXPECT_EQ(CdiPoolGetFreeItemCount(pool), 1);
  EXPECT_FALSE(CdiPoolForEachItem(pool, number, &prepared));
  CdiPoolPutAll(pool);
  EXPECT_TRUE(CdiPoolForEachItem(pool, number, &prepared));
  EXPECT_EQ(prepared, 10);
  CdiPoolDestroy(pool);
}

TEST(CdiQueue, KeepsItsOrderWhenItGrowsWrappedAround) {
  CdiQueueHandle queue = nullptr;
  ASSERT_TRUE(CdiQueueCreate("numbers", 3, 2, 1, sizeof(int), kQueueSignalNone, &queue));
  int value = 0;
  ASSERT_TRUE(CdiQueuePush(queue, &value) && CdiQueuePop(queue, nullptr));
  while (CdiQueuePush(queue, &value)) ++value;
  EXPECT_EQ(value, 5);
  for (int expected = 0; expected < 5; ++expected) {
    ASSERT_TRUE(CdiQueuePop(queue, &value));
    EXPECT_EQ(value, expected);
  }
  EXPECT_FALSE(CdiQueuePopWait(queue, 1, nullptr, &value));
  CdiQueueDestroy(queue);
}

TEST(CdiQueue, BothEndsWaitForEachOtherUntilCancelled) {
  constexpr int kItems = 200;
  CdiQueueHandle queue = nullptr;
  CdiSignalType signal = nullptr;
  CdiThreadID thread = nullptr;
  const auto produce = [](void* target) {
    for (int value = 0; value < kItems; ++value)
      CdiQueuePushWait(static_cast<CdiQueueHandle>(target), -1, nullptr, &value);
    return 0;
  };
  ASSERT_TRUE(CdiQueueCreate("numbers", 1, 0, 0, sizeof(int), kQueueSignalPopPushWait, &queue));
  ASSERT_TRUE(CdiOsSignalCreate(&signal) &&
              CdiOsThreadCreate(produce, &thread, "producer", queue, signal));
  EXPECT_FALSE(CdiQueuePopWait(queue, 5, nullptr, nullptr));
  CdiOsSignalSet(signal);
  for (int expected = 0, value = 0; expected < kItems; ++expected) {
    ASSERT_TRUE(CdiQueuePopWait(queue, -1, nullptr, &value));
    EXPECT_EQ(value, expected);
  }
  EXPECT_TRUE(CdiOsThreadJoin(thread, CDI_INFINITE, nullptr));
  EXPECT_FALSE(CdiQueuePopWait(queue, -1, signal, nullptr));
  CdiOsSignalDelete(signal);
  CdiQueueDestroy(queue);
}

TEST(CdiSignal, AWaitNamesTheFirstThatIsSetOrTimesOut) {
  std::array<CdiSignalType, 2> signals{};
  for (auto& signal : signals) ASSERT_TRUE(CdiOsSignalCreate(&signal));
  const auto wait = [&](bool all) {
    std::uint32_t index = 9;
    EXPECT_TRUE(CdiOsSignalsWait(signals.data(), 2, all, 1, &index));
    return index;
  };
  EXPECT_EQ(wait(false), CDI_OS_SIG_TIMEOUT);
  CdiOsSignalSet(signals[1]);
  EXPECT_EQ(wait(false), 1U);
  EXPECT_EQ(wait(true), CDI_OS_SIG_TIMEOUT);
  CdiOsSignalSet(signals[0]);
  EXPECT_EQ(wait(false), 0U);
  EXPECT_EQ(wait(true), 1U);
  for (auto* signal : signals) CdiOsSignalDelete(signal);
}

TEST(CdiLog, AFileGetsTheWantedMessagesThatNobodyTook) {
  const TemporaryDirectory directory;
  const std::string path = directory / "é log.txt";
  CdiLogMethodData method{kLogMethodFile, {}};
  method.log_filename_str = path.c_str();
  const CdiCoreConfigData core{kLogWarning, &method, nullptr};
  ASSERT_EQ(CdiCoreInitialize(&core), kCdiStatusOk);
  CDI_LOG_THREAD(kLogInfo, "unwanted");
  CDI_LOG_THREAD_COMPONENT(kLogError, kLogComponentProbe, "unwanted");
  CdiLogMultilineState state{};
  for (const bool is_taken : {true, false}) {
    CdiLoggerMultilineBegin(nullptr, kLogComponentGeneric, kLogError, "here", 7, &state);
    for (const int line : {1, 2}) CDI_LOG_MULTILINE(&state, "line %d", line);
    if (is_taken) {
      EXPECT_STREQ(CdiLoggerMultilineGetBuffer(&state), "[ERROR] here:7: line 1\n    line 2");
    }
    CDI_LOG_MULTILINE_END(&state);
  }
  EXPECT_EQ(CdiCoreShutdown(), kCdiStatusOk);

  CdiFileID file = nullptr;
  std::array<char, 200> text{};
  ASSERT_TRUE(CdiOsOpenForRead(path.c_str(), &file));
  EXPECT_TRUE(CdiOsRead(file, text.data(), text.size() - 1, nullptr) && CdiOsClose(file));
  EXPECT_STREQ(std::strchr(text.data(), ' '), " [ERROR] here:7: line 1\n    line 2\n");
}

TEST(CdiUtility, NamesAndTimesConvert) {
  EXPECT_EQ(CdiUtilityKeyStringToEnum(kKeyAdapterType, "socket_libfabric"),
            kCdiAdapterTypeSocketLibfabric);
  EXPECT_EQ(CdiUtilityKeyEnumToString(kKeyLogLevel, kLogLast), nullptr);
  EXPECT_STREQ(CdiCoreStatusToString(kCdiStatusRxPayloadMissing), "a payload is missing");
  const CdiPtpTimestamp time{1'700'000'000, 500'000'000};
  EXPECT_EQ(CdiUtilityPtpToRtp(&time, 90'000), 153'000'000'045'000 % (1ULL << 32));
  EXPECT_EQ(CdiUtilityPtpTimestampToMicroseconds(&time), 1'700'000'000'500'000U);
}

}  // namespace
}  // namespace framewire::test
