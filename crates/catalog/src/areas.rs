//! The areas that a [`Catalog`] offers. Each borrows it, and costs nothing to make.

use crate::Catalog;
use crate::base::audit::AuditArea;
use crate::features::accounts::AccountsArea;
use crate::features::coverage::CoverageArea;
use crate::features::demo::DemoArea;
use crate::features::glossary::GlossaryArea;
use crate::features::health::{HealthArea, IncidentsArea};
use crate::features::monitors::MonitorsArea;
use crate::features::monte_carlo::MonteCarloArea;
use crate::features::notifications::NotificationsArea;
use crate::features::personal_data::PersonalDataArea;
use crate::features::policies::PoliciesArea;
use crate::features::products::ProductsArea;
use crate::features::readers::ReadersArea;
use crate::features::receipts::ReceiptsArea;
use crate::features::registry::RegistryArea;
use crate::features::requests::RequestsArea;
use crate::features::subscriptions::SubscriptionsArea;
use crate::views::calendar::CalendarArea;
use crate::views::contracts::ContractsArea;
use crate::views::evidence::EvidenceArea;
use crate::views::home::HomeArea;
use crate::views::lineage::LineageArea;
use crate::views::monitoring::MonitoringArea;
use crate::views::search::SearchArea;
use crate::views::visitors::VisitorsArea;
use crate::workflow::applying::ApplyingArea;
use crate::workflow::change_sets::ChangeSetsArea;
use crate::workflow::commit_statuses::CommitStatusesArea;
use crate::workflow::destinations::DestinationsArea;
use crate::workflow::discovery::DiscoveryArea;
use crate::workflow::ownership::OwnershipArea;
use crate::workflow::pii_terms::PiiTermsArea;
use crate::workflow::proposals::ProposalsArea;
use crate::workflow::publishing::PublishingArea;
use crate::workflow::purging::PurgingArea;
use crate::workflow::registration::RegistrationArea;
use crate::workflow::releases::ReleasesArea;
use crate::workflow::reporting::ReportingArea;
use crate::workflow::subscribing::SubscribingArea;
use crate::workflow::timers::TimersArea;

impl Catalog {
    pub fn accounts(&self) -> AccountsArea<'_> {
        AccountsArea { db: &self.db }
    }

    pub fn applying(&self) -> ApplyingArea<'_> {
        ApplyingArea { db: &self.db }
    }

    pub fn audit(&self) -> AuditArea<'_> {
        AuditArea { db: &self.db }
    }

    pub fn calendar(&self) -> CalendarArea<'_> {
        CalendarArea { db: &self.db }
    }

    pub fn change_sets(&self) -> ChangeSetsArea<'_> {
        ChangeSetsArea { db: &self.db }
    }

    pub fn commit_statuses(&self) -> CommitStatusesArea<'_> {
        CommitStatusesArea { db: &self.db }
    }

    pub fn contracts(&self) -> ContractsArea<'_> {
        ContractsArea { db: &self.db }
    }

    pub fn coverage(&self) -> CoverageArea<'_> {
        CoverageArea { db: &self.db }
    }

    pub fn demo(&self) -> DemoArea<'_> {
        DemoArea { db: &self.db }
    }

    pub fn destinations(&self) -> DestinationsArea<'_> {
        DestinationsArea { db: &self.db }
    }

    pub fn discovery(&self) -> DiscoveryArea<'_> {
        DiscoveryArea { db: &self.db }
    }

    pub fn evidence(&self) -> EvidenceArea<'_> {
        EvidenceArea { db: &self.db }
    }

    pub fn glossary(&self) -> GlossaryArea<'_> {
        GlossaryArea { db: &self.db }
    }

    pub fn health(&self) -> HealthArea<'_> {
        HealthArea { db: &self.db }
    }

    pub fn home(&self) -> HomeArea<'_> {
        HomeArea { db: &self.db }
    }

    pub fn incidents(&self) -> IncidentsArea<'_> {
        IncidentsArea { db: &self.db }
    }

    pub fn lineage(&self) -> LineageArea<'_> {
        LineageArea { db: &self.db }
    }

    pub fn monitoring(&self) -> MonitoringArea<'_> {
        MonitoringArea { db: &self.db }
    }

    pub fn monitors(&self) -> MonitorsArea<'_> {
        MonitorsArea { db: &self.db }
    }

    pub fn monte_carlo(&self) -> MonteCarloArea<'_> {
        MonteCarloArea { db: &self.db }
    }

    pub fn notifications(&self) -> NotificationsArea<'_> {
        NotificationsArea { db: &self.db }
    }

    pub fn ownership(&self) -> OwnershipArea<'_> {
        OwnershipArea { db: &self.db }
    }

    pub fn personal_data(&self) -> PersonalDataArea<'_> {
        PersonalDataArea { db: &self.db }
    }

    pub fn pii_terms(&self) -> PiiTermsArea<'_> {
        PiiTermsArea { db: &self.db }
    }

    pub fn policies(&self) -> PoliciesArea<'_> {
        PoliciesArea { db: &self.db }
    }

    pub fn products(&self) -> ProductsArea<'_> {
        ProductsArea { db: &self.db }
    }

    pub fn proposals(&self) -> ProposalsArea<'_> {
        ProposalsArea { db: &self.db }
    }

    pub fn publishing(&self) -> PublishingArea<'_> {
        PublishingArea { db: &self.db }
    }

    pub fn purging(&self) -> PurgingArea<'_> {
        PurgingArea { db: &self.db }
    }

    pub fn readers(&self) -> ReadersArea<'_> {
        ReadersArea { db: &self.db }
    }

    pub fn receipts(&self) -> ReceiptsArea<'_> {
        ReceiptsArea { db: &self.db }
    }

    pub fn registration(&self) -> RegistrationArea<'_> {
        RegistrationArea { db: &self.db }
    }

    pub fn registry(&self) -> RegistryArea<'_> {
        RegistryArea { db: &self.db }
    }

    pub fn releases(&self) -> ReleasesArea<'_> {
        ReleasesArea { db: &self.db }
    }

    pub fn reporting(&self) -> ReportingArea<'_> {
        ReportingArea { db: &self.db }
    }

    pub fn requests(&self) -> RequestsArea<'_> {
        RequestsArea { db: &self.db }
    }

    pub fn search(&self) -> SearchArea<'_> {
        SearchArea {
            db: &self.db,
            follower: &self.follower,
        }
    }

    pub fn subscribing(&self) -> SubscribingArea<'_> {
        SubscribingArea { db: &self.db }
    }

    pub fn subscriptions(&self) -> SubscriptionsArea<'_> {
        SubscriptionsArea { db: &self.db }
    }

    pub fn timers(&self) -> TimersArea<'_> {
        TimersArea { db: &self.db }
    }

    pub fn visitors(&self) -> VisitorsArea<'_> {
        VisitorsArea { db: &self.db }
    }
}
