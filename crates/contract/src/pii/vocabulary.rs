//! The words of English, German, French and Spanish field names. A term is written without
//! accents, with its words run together: `firstname` stands for `first_name` and `FirstName`.

use super::Category::{self, *};

pub(super) struct Kind {
    pub category: Category,
    /// With its article.
    pub what: &'static str,
    /// Terms that mean it, whatever else the name starts with.
    pub sure: &'static str,
    /// Terms with other meanings too. They count alone, or beside a person or a qualifier.
    pub alone: &'static str,
    /// Terms that count only where they are said of a person.
    pub of_a_person: &'static str,
}

macro_rules! kinds {
    ($($name:ident $category:ident $what:literal $sure:literal $alone:literal $person:literal;)*) => {
        $(pub(super) const $name: Kind = Kind {
            category: $category, what: $what, sure: $sure, alone: $alone, of_a_person: $person,
        };)*
        pub(super) const KINDS: &[Kind] = &[$($name),*];
    };
}

kinds! {
    EMAIL Contact "an email address"
        "email emailaddress emailaddr mailaddress emailadresse mailadresse courriel adressemail
         adresseemail adresseelectronique correoelectronico"
        "mail correo emails emailid" "";
    PHONE Contact "a phone number"
        "phone telephone phonenumber cellphone mobilenumber mobileno cellnumber faxnumber msisdn
         callernumber callerid contactnumber whatsapp landline telefon telefonnummer rufnummer
         handynummer mobilnummer telefono celular"
        "tel mobile fax phones handy movil" "cell portable";
    NAME Name "a person's name"
        "firstname lastname middlename givenname familyname maidenname surname forename nickname
         vorname nachname familienname geburtsname prenom nomdefamille nomdenaissance nomcomplet
         apellido nombrecompleto nombredepila nameoncard"
        "fullname fname lname legalname preferredname initials" "name nom nombre displayname signature";
    ACCOUNT OnlineIdentifier "a user name"
        "username screenname twitterhandle instagramhandle linkedinurl linkedinprofile facebookid
         benutzername nomutilisateur nombreusuario"
        "" "login handle";
    BIRTH Birth "a date or place of birth"
        "dob dateofbirth birthdate birthdt birthday birthyear yearofbirth birthmonth placeofbirth
         birthplace countryofbirth cityofbirth bornon bornat geburtsdatum geburtstag geburtsjahr
         geburtsort datedenaissance datenaissance lieudenaissance lieunaissance fechanacimiento
         fechadenacimiento lugardenacimiento lugarnacimiento"
        "born yob" "";
    AGE Birth "a person's age" "" "edad" "age alter";
    DEMOGRAPHIC Demographic "a demographic trait"
        "gender maritalstatus nationality citizenship geschlecht familienstand staatsangehorigkeit
         nationalitat nationalite etatcivil situationfamiliale nacionalidad estadocivil"
        "sex sexe sexo pronouns" "genero";
    GOVERNMENT_ID GovernmentId "a government id"
        "ssn socialsecuritynumber socialsecurityno socialinsurancenumber passport nationalid
         nationalinsurancenumber taxid taxpayerid taxnumber driverslicense driverslicence
         driverlicense driverlicence drivinglicence drivinglicense idcard identitycard personalid
         governmentid voterid residencepermit visanumber aadhaar aadhar nhsnumber steuerid
         steuernummer steueridentifikationsnummer versicherungsnummer ausweisnummer personalausweis
         reisepass passnummer fuhrerschein securitesociale passeport permisdeconduire numerofiscal
         pasaporte seguridadsocial dni curp"
        "nino cpf tin itin bsn pesel nif nie nir cedula" "";
    CARD Financial "payment card data"
        "cardnumber cardno cardnum creditcard debitcard ccnumber ccnum cvv cvc cardpan cardexpiry
         cardexpiration cardlast cardsecuritycode kreditkarte kartennummer cartebancaire numerocarte
         numerodecarte numerotarjeta numerodetarjeta tarjetadecredito"
        "pan" "";
    BANK_ACCOUNT Financial "a bank account"
        "iban bankaccount bankaccountnumber sortcode routingnumber kontonummer bankverbindung
         comptebancaire cuentabancaria"
        "accountnumber rib clabe" "";
    INCOME Financial "a person's income or credit"
        "salary creditscore ficoscore annualincome householdincome gehalt salaire salario sueldo"
        "wage lohn einkommen" "income";
    ADDRESS Location "a postal address"
        "streetaddress addressline postaladdress postalcode postcode zipcode housenumber streetname
         strasse hausnummer plz postleitzahl anschrift adressepostale codepostal codigopostal
         domicilio"
        "address addr street zip adresse rue direccion calle" "city";
    POSITION Location "a person's position"
        "geolocation gpscoordinates gpslocation gpsposition lastknownlocation pickuplat pickuplon
         pickuplng pickuplatitude pickuplongitude dropofflat dropofflon dropofflng dropofflatitude
         dropofflongitude"
        "" "latitude longitude lat lon lng location coordinates gps standort ubicacion";
    IP OnlineIdentifier "an IP address"
        "ip ipv ipaddress ipaddr remoteaddr remoteaddress forwardedfor ipadresse adresseip direccionip"
        "" "";
    DEVICE OnlineIdentifier "a device or cookie id"
        "macaddress macaddr deviceid deviceidentifier devicetoken imei imsi iccid idfa idfv gaid aaid
         udid androidid advertisingid cookieid useragent devicefingerprint browserfingerprint gerateid"
        "" "";
    VEHICLE Other "a vehicle's registration"
        "licenseplate licenceplate numberplate platenumber kfzkennzeichen immatriculation"
        "vin matricula" "";
    PHOTO Other "a person's picture" "profilephoto profilepicture selfie passfoto" ""
        "photo picture avatar foto";
    SECRET Credential "a person's secret"
        "password passwd securityanswer passwort kennwort motdepasse contrasena" "" "pin";
    HEALTH Health "health data"
        "diagnosis diagnoses bloodtype bloodgroup bloodpressure heartrate medicalrecord medicalhistory
         medicalcondition healthcondition healthinsurance mentalhealth allergy allergies medication
         disability disabilitystatus pregnant pregnancy pregnancystatus hiv hivstatus
         vaccinationstatus icd patientid prescription blutgruppe krankenkasse behinderung
         groupesanguin maladie gruposanguineo enfermedad discapacidad alergias"
        "bmi mrn smoker symptoms diagnose diagnostico" "";
    BIOMETRIC Biometric "biometric or genetic data"
        "biometric fingerprinttemplate faceembedding facetemplate faceprint voiceprint irisscan
         retinascan geneticmarker geneticdata genotype dnasequence dnaprofile fingerabdruck
         empreintedigitale huelladactilar"
        "dna" "fingerprint";
    SENSITIVE Sensitive "origin, belief, sexuality or convictions"
        "ethnicity ethnicorigin ethnicgroup religion religiousbelief religiousaffiliation
         sexualorientation politicalaffiliation politicalopinion politicalparty unionmembership
         unionmember tradeunion criminalrecord criminalhistory criminalconviction konfession
         vorstrafen origineethnique orientationsexuelle casierjudiciaire etnia orientacionsexual
         antecedentespenales"
        "race caste raza" "";
}

pub(super) const PEOPLE: &str = "
    person people customer client user member employee staff worker patient student teacher guest
    visitor passenger traveller traveler driver rider courier buyer shopper payer payee recipient
    sender receiver contact subscriber applicant candidate holder cardholder policyholder accountholder
    beneficiary spouse partner mother father guardian kin caller author reviewer manager doctor
    physician tenant resident borrower donor attendee claimant insured lead
    kunde kunden mitarbeiter benutzer nutzer patienten empfanger inhaber kontoinhaber ansprechpartner
    utilisateur employe salarie destinataire titulaire personne
    cliente usuario empleado paciente destinatario titular persona";

/// They say which of a person's addresses or numbers it is.
pub(super) const QUALIFIERS: &str = "
    home work private personal primary secondary alternate alt other billing bill shipping ship
    delivery mailing residential permanent current previous emergency to from full
    liefer rechnungs wohn privat livraison facturation envio entrega facturacion";

/// What these have is nobody's personal data.
pub(super) const THINGS: &str = "
    store shop warehouse depot branch office plant factory site facility company vendor supplier
    merchant hotel airport station server host gateway router proxy node pod cluster dns database db
    service broker firma filiale lager entreprise magasin empresa tienda";

/// After a term, these leave it the same thing.
pub(super) const FORMS: &str = "
    number num no nbr nr nummer numero code value text string str raw plain hash hashed sha md
    encrypted enc masked normalized normalised clean formatted lower last line data list json old new
    e v usd eur gbp amount date url years paterno materno";

/// Before a term, these make it a fact about the thing, and not the thing.
pub(super) const MEASURES: &str = "
    is has can uses allow show send num n count total avg average min max sum pct percent distinct
    unique type anzahl typ art ist hat taux modele statut tipo tasa plantilla cantidad";

/// They join a French or Spanish term to whose it is.
pub(super) const LINKS: &str = "s the of de du d la le l del des der el";
